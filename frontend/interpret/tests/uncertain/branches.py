from checks import anything, same, vague

kept, changed, items, table = 1, 1, [1], {"a": 1, "b": 1}
if anything:
    changed = 2
    table["b"] = 2
    items[0] = 1
else:
    same((changed, table["b"]), (1, 1))
same((kept, items, table["a"], isinstance(changed, int)), (1, [1], 1, True))
vague(changed)
vague(table["b"])

if anything:
    items.append(2)
vague(len(items))

# A way that raises is dropped, with its writes.
if anything:
    kept = 2
    raise ValueError
same(kept, 1)


def early(log):
    if anything:
        return 1, 2
    log[0] = "late"
    return 1, 3


log = ["early"]
result = early(log)
same(result[0], 1)
vague(result[1])
vague(log[0])


def fails_late():
    if anything:
        return 5
    raise ValueError


same(fails_late(), 5)


class One:
    size, name = 1, "same"

    def get(self):
        return self.name


class Two(One):
    size = 2


either = One() if anything else Two()
same((either.get(), either is None, isinstance(either, One)), ("same", False, True))
vague(either.size)

try:
    import a_module_that_is_missing

    found = True
except ImportError:
    found = False
vague(found)
vague(a_module_that_is_missing.anything)

given, withheld = [1], [1]
anything((given,))
vague(len(given))
same(withheld, [1])


def lends_a_closure():
    count, seen, unread = 1, [], []

    def callback():
        nonlocal count
        count += 1
        seen.append(count)

    anything(callback)
    vague(count)
    vague(len(seen))
    same(unread, [])


lends_a_closure()


class Flag:
    is_set = False

    def __enter__(self):
        self.is_set = True

    def __exit__(self, *error):
        self.is_set = False


def leaves_early(flag):
    with flag:
        if anything:
            return
    flag.is_set = False


flag = Flag()
leaves_early(flag)
same(flag.is_set, False)
