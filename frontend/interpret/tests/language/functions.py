from checks import raises, same


def signature(a, b=2, /, c=3, *rest, d, e=5, **more):
    return a, b, c, rest, d, e, more


same(signature(1, d=4), (1, 2, 3, (), 4, 5, {}))
same(signature(*[1, 2], 3, 4, **{"d": 0, "a": 9}), (1, 2, 3, (4,), 0, 5, {"a": 9}))
raises(TypeError, lambda: signature(1))
raises(TypeError, lambda: signature(1, 2, 3, c=1, d=1))


def counter():
    count = 0

    def advance(step=1):
        nonlocal count
        count += step
        return count

    return advance


one, other = counter(), counter()
same((one(), one(5), other()), (1, 6, 1))


def twice(function):
    return lambda *args: function(function(*args))


@twice
@twice
def double(x):
    return 2 * x


same(double(1), 16)
same([(i, j) for i in range(3) if i for j in range(i)], [(1, 0), (2, 0), (2, 1)])


def search(items, wanted):
    for index, item in enumerate(items):
        if item < 0:
            continue
        if item == wanted:
            found = index
            break
    else:
        return None
    return found


same((search([-1, 4], 4), search([-1, 4], -1)), (1, None))

log = []


def guarded(value):
    try:
        log.append(1 // value)
    except (KeyError, ArithmeticError) as error:
        log.append(type(error).__name__)
        return "handled"
    else:
        return "fine"
    finally:
        log.append("finally")


same((guarded(1), guarded(0), log), ("fine", "handled", [1, "finally", "ZeroDivisionError", "finally"]))


class Point:
    __match_args__ = ("x", "y")

    def __init__(self, x, y):
        self.x, self.y = x, y


def describe(value):
    match value:
        case 0 | None:
            return "empty"
        case [first, *rest] if rest:
            return first, rest
        case {"key": found, **others}:
            return found, others
        case Point(0, y=height):
            return height
        case str(text):
            return text
        case _:
            return "other"


subjects = [None, (1, 2), [1], {"key": 1, "z": 2}, Point(0, 7), "s"]
same([describe(subject) for subject in subjects], ["empty", (1, [2]), "other", (1, {"z": 2}), 7, "s"])
