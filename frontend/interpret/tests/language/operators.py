from checks import raises, same

same((7 // 2, -7 // 2, 7 % -3, -7 % 3, 2**10, 2**-1, 7 / 2), (3, -4, -2, 2, 1024, 0.5, 3.5))
same((7.5 // 2, -7.5 % 2, 1e3, 1e-5, 1e16, 0.1 + 0.2), (3.0, 0.5, 1000.0, 1e-05, 1e16, 0.30000000000000004))
same((1 << 4, -9 >> 1, 6 & 3, 6 | 3, 6 ^ 3, ~5, True + True, True & False), (16, -5, 2, 7, 5, -6, 2, False))
same((1 < 2 < 3, 1 < 3 < 2, 1 == 1.0, (1, 2) < (1, 3), [1] == (1,)), (True, False, True, True, False))
same((0 or "a", 1 and [], None is None, "b" in "abc", 3 not in [1, 2]), ("a", [], True, True, True))
raises(ZeroDivisionError, lambda: 1 // 0)
raises(TypeError, lambda: None + 1)
raises(TypeError, lambda: (1,) + [2])

items = [0, 1, 2, 3, 4, 5]
same((items[-1], items[1:4], items[::-2], items[10:], items[-100:2]), (5, [1, 2, 3], [5, 3, 1], [], [0, 1]))
items[1:3] = [9]
del items[::2]
same(items, [9, 4])
alias = items
items += (1,)
items *= 2
same(alias, [9, 4, 1, 9, 4, 1])
raises(IndexError, lambda: items[6])
same(("héllo"[1], "hello"[::-1], "ab" * 2, len("héllo")), ("é", "olleh", "abab", 5))
same((list(range(10, 0, -3)), range(10)[2:8:3][1], len(range(0, 10, 4))), ([10, 7, 4, 1], 5, 3))

table = {1: "a", (1, 2): "b", **{"k": None}}
table[1.0] = "c"
same(table, {1: "c", (1, 2): "b", "k": None})
large = {i * i: i for i in range(100)}
del large[25]
same((large[9801], 25 in large, len(large)), (99, False, 99))
raises(KeyError, lambda: large[3])
same((list({3, 1, 2} - {2}), list({1, 2} ^ {2, 3}), {1} < {1, 2}), ([1, 3], [1, 3], True))

first, *middle, (x, y) = 1, 2, 3, "ab"
same((first, middle, x, y), (1, [2, 3], "a", "b"))

name, width = "n", 6
same(f"{name}{{}} {3.14159:.2f} {name!r:>{width}} {width=} {12345:,}\t{7:03d}", "n{} 3.14    'n' width=6 12,345\t007")
same("%s-%03d-%.1f%% %r" % ("a", 7, 2.25, "b"), "a-007-2.2% 'b'")
