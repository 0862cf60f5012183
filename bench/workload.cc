// A program with the stacks of real C++: templates, virtual calls, recursion and the allocator.
// Usage: workload CPU_SECONDS_EACH THREADS
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace {

using Random = std::mt19937;

struct Expression {
    virtual ~Expression() = default;
    virtual double evaluate(double x) const = 0;
};

struct Variable : Expression {
    double evaluate(double x) const override { return x; }
};

template <typename Operation> struct Binary : Expression {
    std::unique_ptr<Expression> left, right;
    double evaluate(double x) const override
    {
        return Operation()(left->evaluate(x), right->evaluate(x));
    }
};

std::unique_ptr<Expression> grow(Random &random, int depth);

template <typename Operation> std::unique_ptr<Expression> grow_binary(Random &random, int depth)
{
    auto node = std::make_unique<Binary<Operation>>();
    node->left = grow(random, depth - 1);
    node->right = grow(random, depth - 1);
    return node;
}

std::unique_ptr<Expression> grow(Random &random, int depth)
{
    if (depth == 0)
        return std::make_unique<Variable>();
    return random() % 2 ? grow_binary<std::plus<>>(random, depth)
                        : grow_binary<std::multiplies<>>(random, depth);
}

std::vector<std::string> make_words(Random &random, size_t count)
{
    std::vector<std::string> words;
    while (words.size() < count) {
        std::ostringstream word;
        word << "item-" << random() % 5000 << "-of-a-long-list";
        words.push_back(word.str());
    }
    return words;
}

size_t evaluate_trees(Random &random)
{
    auto tree = grow(random, 7);
    double sum = 0;
    for (int step = 0; step < 500; step++)
        sum += tree->evaluate(step / 1000.0);
    return sum > 1;
}

size_t sort_words(Random &random)
{
    auto words = make_words(random, 1000);
    std::sort(words.begin(), words.end());
    return words.front().size();
}

template <typename Map> size_t count_words(Random &random)
{
    Map counts;
    for (const auto &word : make_words(random, 1000))
        counts[word]++;
    return counts.size();
}

size_t match_words(Random &random)
{
    const std::regex pattern("[a-z]+-(1|2|3)[0-9]*-of");
    auto words = make_words(random, 100);
    return std::count_if(words.begin(), words.end(),
                         [&](const auto &word) { return std::regex_search(word, pattern); });
}

double thread_cpu_seconds()
{
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

void work(unsigned seed, double seconds)
{
    const std::vector<std::function<size_t(Random &)>> jobs = {
        evaluate_trees, sort_words, count_words<std::map<std::string, int>>,
        count_words<std::unordered_map<std::string, int>>, match_words};
    Random random(seed);
    size_t result = 0;
    while (thread_cpu_seconds() < seconds)
        result += jobs[random() % jobs.size()](random);
    std::printf("%zu\n", result);
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 3) {
        std::fputs("usage: workload CPU_SECONDS_EACH THREADS\n", stderr);
        return 2;
    }
    std::vector<std::thread> threads;
    for (int index = 0; index < std::atoi(argv[2]); index++)
        threads.emplace_back(work, index, std::atof(argv[1]));
    for (auto &thread : threads)
        thread.join();
}
