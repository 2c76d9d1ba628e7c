# The Python objects, for Cython code that needs the structs inside them.
# position.pxd and table.pxd hold the functions that work on those structs.

from lost_cities_engine.game.position cimport CState, CView
from lost_cities_engine.game.table cimport CRules, Table, Undo


cdef class _Game:
    cdef readonly object rules
    cdef readonly int version  # the number of actions taken
    cdef Table* table
    cdef Undo* log  # one entry per action
    cdef int capacity

    cdef int reserve(self, int count) except -1
    cdef int copy_past(self, _Game source) except -1


cdef class GameState(_Game):
    cdef CState c

    cpdef push(self, action)
    cpdef View view(self, int seat)


cdef class View(_Game):
    cdef CView c


cdef CRules c_rules(object rules) except *
