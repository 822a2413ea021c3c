// SPDX-License-Identifier: GPL-2.0
// The program in the README's picture: three threads share a lock.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <mutex>
#include <pthread.h>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

static std::mutex lock;
static std::map<std::string, std::vector<int>> words;

__attribute__((noinline)) static std::string make_page(unsigned seed)
{
	std::ostringstream page;

	for (int i = 0; i < 3000; i++)
		page << "word" << (seed = seed * 1103515245 + 12345) % 20000
		     << ' ';
	return page.str();
}

__attribute__((noinline)) static void index_page(const std::string &page,
						 int number)
{
	std::istringstream in(page);
	std::lock_guard<std::mutex> guard(lock);

	for (std::string word; in >> word;)
		words[word].push_back(number);
}

static void worker(int id)
{
	pthread_setname_np(pthread_self(), "worker");
	for (int n = 0; n < 14; n++) {
		index_page(make_page(id * 1000 + n), n);
		std::this_thread::sleep_for(std::chrono::milliseconds(60));
	}
}

int main()
{
	std::vector<std::thread> threads;
	std::vector<std::string> all;

	for (int id = 0; id < 3; id++)
		threads.emplace_back(worker, id);
	for (auto &thread : threads)
		thread.join();
	for (int n = 0; n < 2; n++) {
		for (auto &entry : words)
			all.push_back(entry.first);
		std::sort(all.begin(), all.end());
	}
	printf("%zu\n", all.size());
}
