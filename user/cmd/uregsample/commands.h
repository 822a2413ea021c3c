/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UREGSAMPLE_COMMANDS_H
#define URS_UREGSAMPLE_COMMANDS_H

/*
 * A report written under sudo must open in the user's browser. A profile holds
 * more (command lines, arguments), so only its owner may read it.
 */
#define URS_REPORT_MODE 0666
#define URS_PROFILE_MODE 0600

/* Each takes argv[0] as "uregsample NAME" and returns the exit status. */
int urs_cmd_record(int argc, char **argv);
int urs_cmd_report(int argc, char **argv);
int urs_cmd_script(int argc, char **argv);
int urs_cmd_annotate(int argc, char **argv);
int urs_cmd_diff(int argc, char **argv);
int urs_cmd_top(int argc, char **argv);
int urs_cmd_list(int argc, char **argv);
int urs_cmd_check(int argc, char **argv);

#endif
