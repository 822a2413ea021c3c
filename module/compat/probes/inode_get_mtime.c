// SPDX-License-Identifier: GPL-2.0
/* Linux 6.7 */
#include <linux/fs.h>

static inline struct timespec64 probe(struct inode *inode)
{
	return inode_get_mtime(inode);
}
