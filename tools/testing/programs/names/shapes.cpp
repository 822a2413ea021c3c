// SPDX-License-Identifier: GPL-2.0
// C++ names, with a label in each function.
#define LABEL(name) __asm__ volatile(".globl " #name "\n" #name ": nop")
#define APART __attribute__((noinline))

namespace geo
{
template <typename T> struct Box {
	__attribute__((always_inline)) T side() const
	{
		LABEL(in_method);
		return length;
	}
	APART T area(int) const
	{
		return side() * 2;
	}
	T length;
};

APART int scale(int n)
{
	LABEL(in_overload);
	return n + 1;
}

APART int scale(double n)
{
	return n * 2;
}

APART int with_lambda(int n)
{
	auto add = [](int m) APART {
		LABEL(in_lambda);
		return m + 5;
	};

	return add(n);
}
} // namespace geo

int main(int argc, char **)
{
	geo::Box<long> box{ argc };

	return box.area(argc) + geo::scale(argc) + geo::with_lambda(argc);
}
