# The protobuf encoding. Each function writes at `out`, with room assumed, and returns the end.

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memmove

ctypedef uint8_t* Out


cdef inline Out put_varint(Out out, uint64_t value) noexcept:
    while value > 0x7F:
        out[0] = value | 0x80
        value >>= 7
        out += 1
    out[0] = value
    return out + 1


cdef inline Out put_present(Out out, int field, int64_t value) noexcept:
    return put_varint(put_varint(out, field << 3), <uint64_t>value)


cdef inline Out put_number(Out out, int field, int64_t value) noexcept:
    return put_present(out, field, value) if value else out


cdef inline Out put_span(Out out, int field, const char* data, Py_ssize_t size) noexcept:
    out = put_varint(put_varint(out, field << 3 | 2), size)
    memcpy(out, data, size)
    return out + size


cdef inline Out put_bytes(Out out, int field, bytes data) noexcept:
    return put_span(out, field, PyBytes_AS_STRING(data), PyBytes_GET_SIZE(data))


cdef inline Out put_text(Out out, int field, text) except NULL:
    cdef Py_ssize_t size
    cdef const char* data = PyUnicode_AsUTF8AndSize(text, &size)
    return put_span(out, field, data, size) if size else out


cdef inline Out open_message(Out out, int field) noexcept:
    """Start a nested message, leaving one byte for its length. Keep the result to close it."""
    return put_varint(out, field << 3 | 2) + 1


cdef inline Out close_message(Out start, Out out) noexcept:
    cdef Py_ssize_t size = out - start, extra = 0
    while size >> (7 * (extra + 1)):
        extra += 1
    if extra:
        memmove(start + extra, start, size)
    put_varint(start - 1, size)
    return out + extra
