"""What WebBrain's tools do. Clicking and typing have no meaning among ours."""

from runtree.formats.meanings import COMMON_TOOLS, FETCHES, READS, WAITS, Tools

TOOLS: Tools = {
    **COMMON_TOOLS,  # of runs that were converted to this format
    **dict.fromkeys(("read_page", "get_accessibility_tree"), READS),
    **dict.fromkeys(("navigate", "fetch_url"), FETCHES),
    "wait_for_element": WAITS,
}
