"""What a browser with an empty cache receives for each page, counted on the wire.

python -m benchmarks.first_visit
"""

from tests import harness
from tests.wire import first_visit
from viz_core.lessons.registry import lessons


def main():
    links = ["/", *(f"/{path}" for path in lessons()), "/clip?view=surface"]
    with harness.server() as site, harness.chromium() as browser:
        for link in links:
            total, files = first_visit(browser, site.url, link)
            kinds = {
                kind: sum(size for name, size in files.items() if name.endswith(ending))
                for kind, ending in (("scripts", ".js"), ("fonts", ".woff2"))
            }
            parts = ", ".join(f"{kind} {size / 1000:,.0f} kB" for kind, size in kinds.items())
            print(f"{link}: {total / 1e6:.2f} MB; {parts}", flush=True)


if __name__ == "__main__":
    main()
