from checks import anything, same, vague

constant, total, previous, older = 1, 0, 0, 0
for _ in anything:
    constant = 1
    older, previous = previous, total
    total += 1
same(constant, 1)
vague(older)

nested = ()
while anything:
    nested = (nested,)
vague(len(nested))

last, reached = 0, False
for index in range(3):
    last = index
    if anything:
        break
else:
    reached = True
vague(last)
vague(reached)

count = 0
for _ in range(3):
    count += 1
    if anything:
        continue
same(count, 3)

while True:
    count += 1
    if anything:
        break
vague(count)

vague(len([i for i in range(3) if anything]))


def some():
    yield 1
    if anything:
        yield 2


same(next(some()), 1)
vague(len(list(some())))


def descend(depth):
    return depth if anything else descend(depth + 1)


vague(descend(0))
