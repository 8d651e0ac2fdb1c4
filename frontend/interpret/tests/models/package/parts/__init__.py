import a_module_that_is_missing

BROKEN = 1 // 0
WIDTH = 6
OUTSIDE = a_module_that_is_missing.width
