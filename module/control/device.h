/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DEVICE_H
#define URS_DEVICE_H

int urs_device_init(void);
void urs_device_exit(void);

#endif /* URS_DEVICE_H */
