"""A tab without a browser."""

from functools import partial
from urllib.parse import parse_qs

from numosim_eval.dashboard.workspace import Workspace
from numosim_eval.project.store import Upload


class Tab(Workspace):
    def __init__(self, query="", is_private=True):
        super().__init__(is_private)
        self.follow(parse_qs(query))
        self.done()

    def done(self):
        self.settle(lambda step: None)
        return self

    def drop(self, *paths):
        self.run(partial(self.drops.take, [Upload(path.name, path.read_bytes()) for path in paths]))
        return self.done()

    def open_path(self, path):
        self.run(partial(self.drops.open_path, str(path), "127.0.0.1" if self.is_private else "0.0.0.0"))
        return self.done()

    @property
    def said(self):
        return " ".join(notice.text for notice in [*self.news(), *self.questions()])

    @property
    def answers(self):
        return [answer.label for notice in [*self.news(), *self.questions()] for answer in notice.answers]

    def answer(self, words, typed=""):
        notices = [*self.news(), *self.questions()]
        notice, answer = next((n, a) for n in notices for a in n.answers if a.label.startswith(words))
        self.answer_notice(notice, answer.label, typed)
        return self.done()

    @property
    def names(self):
        return [detector.name for detector in self.shown]

    @property
    def ap(self):
        return self.view().table.ap
