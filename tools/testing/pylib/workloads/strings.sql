-- SPDX-License-Identifier: GPL-2.0
-- Allocates blocks of many sizes, the same ones in every run.
CREATE TABLE texts(id INTEGER PRIMARY KEY, body TEXT);
INSERT INTO texts
  SELECT value, printf('%.*c%d', 50 + value * 7 % 900, 'x', value)
  FROM generate_series(1, 1000);
CREATE INDEX by_body ON texts(body);
SELECT count(DISTINCT upper(body)), length(group_concat(body)) FROM texts;
SELECT length(max(replace(body, 'x', 'yz'))) FROM texts;
