"""What a sending transmits, in Mozilla's categories. Firefox's manifest declares each as optional."""

_STRUCTURE = ("websiteActivity",)  # which actions an agent took, and when
_CONTENT = ("personalCommunications", "websiteContent", "browsingActivity", "searchTerms")
_CREDENTIALS = ("authenticationInfo",)


def kinds_of_data(*, content: bool, is_masked: bool, has_headers: bool) -> list[str]:
    has_credentials = has_headers or not is_masked
    return [*_STRUCTURE, *(_CONTENT if content else ()), *(_CREDENTIALS if has_credentials else ())]
