from runtree.packaging.steady_loop import IDLE_HANDLER, with_steady_loop

HEADER = b"\0asm\1\0\0\0" + b"\1\3abc"
DATA = b"\x0b\2yz"
SHORT = b"\3" + b"\0\1\x0b"
LOCALS = b"\2" + b"\x82\1\x7f" + b"\1\x7c"
INSTRUCTIONS = b"\1" * 113 + b"\x0b"


def test_only_the_longest_function_gets_the_handler_and_both_sizes_grow_a_byte():
    before = b"\x0a\x7e" + b"\2" + SHORT + b"\x78" + LOCALS + INSTRUCTIONS
    after = b"\x0a\x8c\1" + b"\2" + SHORT + b"\x85\1" + LOCALS + IDLE_HANDLER + INSTRUCTIONS
    assert with_steady_loop(HEADER + before + DATA) == HEADER + after + DATA
