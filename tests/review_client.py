"""A project's routes, called as the page calls them but with no browser."""

import csv
import io
from contextlib import closing, contextmanager

from fastapi.testclient import TestClient

from leafgauge.review.app import create_app
from leafgauge.review.session import Session


class Page(TestClient):
    def photo(self, name="a.png"):
        return self.get("/api/photo", params={"name": name}).json()

    def change(self, path, name="a.png", **change):
        return self.post(f"/api/{path}", json={"name": name, "version": self.photo(name)["version"]} | change)

    def review(self, action, name="a.png"):
        return self.change("review", name, action=action).json()

    def table(self):
        return reviews(self.get("/results/photos.csv").text)


def reviews(table):
    return [(row["severity_pct"], row["review"]) for row in csv.DictReader(io.StringIO(table))]


@contextmanager
def opened(out, **options):
    with closing(Session(out, **options)) as session:
        yield Page(create_app(session), base_url="http://127.0.0.1:8765")
