-- SPDX-License-Identifier: GPL-2.0
-- Fills a table of @rows rows, indexes it and joins it with itself.
CREATE TABLE items(id INTEGER PRIMARY KEY, partner INTEGER, label TEXT);
INSERT INTO items
  SELECT value, value * 7919 % @rows, printf('item %x', value * 2654435761)
  FROM generate_series(1, @rows);
CREATE INDEX by_partner ON items(partner);
CREATE INDEX by_label ON items(label);
SELECT count(*) || ' pairs joined' FROM items a JOIN items b ON a.id = b.partner
  WHERE a.label < b.label;
