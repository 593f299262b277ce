"""Short ways to the objects behind the numbers."""

from numosim_eval import Project


def detectors_of(scores, data=None, **options):
    project = Project(data=data)
    project.add(scores, **options)
    return project.detectors


def dataset_of(data, **options):
    return Project(data=data, **options).dataset
