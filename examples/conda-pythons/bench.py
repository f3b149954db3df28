"""Times the interpreter itself, and prints the results in sweepd's own format."""

import json
import sys
import timeit


def sum_of_squares(size: int) -> int:
    total = 0
    for number in range(size):
        total += number * number
    return total


def count_words(size: int) -> int:
    return len({f"word{number % 997}" for number in range(size)})


def main() -> None:
    size = int(sys.argv[1])
    for function in (sum_of_squares, count_words):
        timer = timeit.Timer("function(size)", globals={"function": function, "size": size})
        print(json.dumps({"benchmark": function.__name__, "value": min(timer.repeat(repeat=20, number=1))}))


if __name__ == "__main__":
    main()
