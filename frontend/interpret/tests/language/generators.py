from checks import raises, same


def naturals():
    number = 0
    while True:
        yield number
        number += 1


same(next(n for n in naturals() if n * n > 50), 8)
same(list((i, j) for i in range(3) for j in range(i)), [(1, 0), (2, 0), (2, 1)])


def flatten(tree):
    for node in tree:
        if isinstance(node, list):
            yield from flatten(node)
        else:
            yield node
    else:
        yield "end"


same(list(flatten([1, [2, [3]], 4])), [1, 2, 3, "end", "end", 4, "end"])
log = []


class Logged:
    def __enter__(self):
        log.append("enter")

    def __exit__(self, kind, value, trace):
        log.append(kind and kind.__name__)
        return kind is KeyError


def echo():
    with Logged():
        try:
            received = yield 1
            yield received
        except ValueError:
            yield "caught"
        finally:
            log.append("finally")
    return "result"


def outer():
    result = yield from echo()
    yield result


generator = outer()
same((next(generator), generator.send("a"), log[:]), (1, "a", ["enter"]))
same((generator.throw(ValueError()), next(generator)), ("caught", "result"))
same(log, ["enter", "finally", None])
raises(StopIteration, lambda: next(generator))
with Logged():
    {}[0]
same(log[-1], "KeyError")


class Squares:
    def __getitem__(self, index):
        return [0, 1, 4][index]


same((list(Squares()), 4 in Squares()), ([0, 1, 4], True))
