/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's rbtree calls, on a tree that is never balanced. */
#ifndef URS_TESTING_RBTREE_SHIM_H
#define URS_TESTING_RBTREE_SHIM_H

struct rb_node {
	struct rb_node **link; /* what points to this node */
	struct rb_node *rb_left;
	struct rb_node *rb_right;
};

struct rb_root {
	struct rb_node *rb_node;
};

static inline void rb_attach(struct rb_node *node, struct rb_node **link)
{
	*link = node;
	if (node)
		node->link = link;
}

static inline void rb_link_node(struct rb_node *node, struct rb_node *parent,
				struct rb_node **link)
{
	*node = (struct rb_node){};
	rb_attach(node, link);
}

static inline void rb_insert_color(struct rb_node *node, struct rb_root *root)
{
}

/* The left subtree takes the node's place, with the right one at its end. */
static inline void rb_erase(struct rb_node *node, struct rb_root *root)
{
	struct rb_node **end = node->link;

	rb_attach(node->rb_left, end);
	while (*end)
		end = &(*end)->rb_right;
	rb_attach(node->rb_right, end);
}

#endif
