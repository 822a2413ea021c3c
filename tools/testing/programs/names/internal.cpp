// SPDX-License-Identifier: GPL-2.0
/* Inlined functions with internal linkage, which gcc gives no mangled name. */
#define INLINED inline __attribute__((always_inline))
#define LABEL(name) __asm__ volatile(".globl " #name "\n" #name ": nop")

namespace net
{
struct Packet;
typedef unsigned long Size;

static INLINED void send(const Packet *, const Size)
{
	LABEL(in_static);
}

namespace
{
struct Queue {
	INLINED void push(Packet &&, void *) const
	{
		LABEL(in_method);
	}
};
} // namespace

void run(Packet &packet)
{
	auto retry = []() __attribute__((always_inline))
	{
		LABEL(in_lambda);
	};

	send(&packet, 1);
	Queue().push(static_cast<Packet &&>(packet), nullptr);
	retry();
}
} // namespace net
