from checks import raises, same


class Base:
    registry = ()

    def __init_subclass__(cls, tag=None):
        Base.registry += (tag,)

    def order(self):
        return ["Base"]

    @classmethod
    def make(cls):
        return cls.__name__

    @staticmethod
    def plain(x):
        return x


class Left(Base, tag="left"):
    def order(self):
        return ["Left", *super().order()]


class Right(Base):
    def order(self):
        return ["Right", *super().order()]

    @classmethod
    def make(cls):
        return "made " + super().make()


class Both(Left, Right):
    pass


same((Both().order(), Both.make(), Both().plain(1)), (["Left", "Right", "Base"], "made Both", 1))
same((Base.registry, isinstance(Both(), (int, Right)), issubclass(Left, Right)), (("left", None, None), True, False))


class Keeps(Base):
    def __init__(self, size):
        super().__init__()
        self.names = sorted(locals())


same(Keeps(1).names, ["__class__", "self", "size"])


class Doubling:
    def __set_name__(self, owner, name):
        self.name = "_" + name

    def __get__(self, instance, owner):
        return getattr(instance, self.name)

    def __set__(self, instance, value):
        setattr(instance, self.name, 2 * value)


class Record:
    doubled = Doubling()

    @property
    def size(self):
        return self._size

    @size.setter
    def size(self, value):
        self._size = value + 1

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return name.upper()


record = Record()
same((record.size, hasattr(record, "_size")), ("SIZE", False))
record.size = record.doubled = 3
same((record.size, record.doubled, record.__dict__), (4, 6, {"_size": 4, "_doubled": 6}))
raises(AttributeError, lambda: Base().missing)


class Money:
    def __init__(self, amount):
        self.amount = amount

    def __add__(self, other):
        return Money(self.amount + other.amount) if isinstance(other, Money) else NotImplemented

    def __radd__(self, other):
        return Money(self.amount + other)

    def __eq__(self, other):
        return self.amount == other.amount

    def __lt__(self, other):
        return self.amount < other.amount

    def __bool__(self):
        return self.amount != 0

    def __repr__(self):
        return f"${self.amount}"


same((1 + Money(2) + Money(3), Money(1) != Money(1), Money(2) > Money(1), not Money(0)), (Money(6), False, True, True))
raises(TypeError, lambda: Money(1) + 1)


class Counting(type):
    def __new__(cls, name, bases, members):
        return super().__new__(cls, name, bases, {**members, "count": 0})

    def __call__(cls, *args):
        cls.count += 1
        return super().__call__(*args)


class Counted(metaclass=Counting):
    pass


Counted(), Counted()
same(Counted.count, 2)


class Settings(dict):
    def __getattr__(self, name):
        return self[name]

    def __setitem__(self, key, value):
        super().__setitem__(key, value + 1)


settings = Settings(a=1)
settings["b"] = 1
same((settings.a, settings.b, len(settings), {**settings}), (1, 2, 2, {"a": 1, "b": 2}))
