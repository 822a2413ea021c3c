// SPDX-License-Identifier: GPL-2.0
/* Compiling it keeps g++ deep in recursion; running it, in inlined code. */
#include <map>
#include <string>
#include <variant>
#ifndef SMALL
#include <regex>
#endif

using value = std::variant<long, double, std::string>;

std::map<std::string, value> settings(const std::string &text)
{
	std::map<std::string, value> found{ { "text", text } };
#ifndef SMALL
	const std::regex line("([a-z]+)=([0-9.]+)");

	for (std::sregex_iterator at(text.begin(), text.end(), line), end;
	     at != end; ++at)
		found[(*at)[1]] = std::stod((*at)[2]);
#endif
	return found;
}

#ifdef PROGRAM
int main()
{
	std::string text;
	size_t total = 0;

	for (int i = 0; i < 200; i++)
		text += std::string(i % 7 + 1, char('a' + i % 26)) + "=1.5 ";
	for (int i = 0; i < 3000; i++)
		total += settings(text).size();
	return !total;
}
#endif
