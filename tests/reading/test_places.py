"""Places from ids, coordinates and geometries, and what a map lacks."""

import geopandas
import numpy as np
import pandas as pd
import pytest

from numosim_eval import InputError, Project
from numosim_eval.baselines import baseline_table
from numosim_eval.explanation.geography import bounds_of, geography_of, grid_for
from numosim_eval.explanation.routine import HOME, WORK, routine_of, stays_of
from numosim_eval.reading.layouts import given_parts
from numosim_eval.reading.nearby import gather, on_the_globe
from numosim_eval.reading.options import ReadOptions
from reading.samples import STAYS

METRE = 1 / 111_195
ROW = np.arange(len(STAYS))
MAPPED = STAYS.assign(lat=34 + ROW % 10 / 100, lon=-118 - ROW % 7 / 100)


def dataset_of(stays, train=None, places=None, **options):
    """Its parts are not checked as they arrive, as in a folder that is only scored."""
    project = Project()
    assert not project.add_parts(*given_parts(stays, None, train, places), ReadOptions.of(options), check=False)
    return project.dataset


def places_of(stays, **options):
    return dataset_of(stays, **options).context.places()


def earlier(stays):
    return stays[stays.columns.drop("end_datetime")].assign(start_datetime=stays.start_datetime - pd.Timedelta(days=28))


@pytest.mark.parametrize(("latitude", "longitude"), [(34.05, -118.25), (69.6, 18.9), (0.001, 100.0), (-16.8, 179.9999)])
def test_noisy_visits_are_one_place_and_its_neighbours_are_others(latitude, longitude):
    truth = np.repeat(np.arange(30), 14)
    north, east = np.random.default_rng(0).uniform(-17, 17, (2, len(truth))) * METRE
    east = (longitude + east / np.cos(np.radians(latitude)) + 180) % 360 - 180
    place = gather(latitude + north + 130 * METRE * truth, east)[0]
    assert len(set(place)) == len(set(zip(place, truth, strict=True))) == 30


def test_a_street_of_stays_is_not_chained_into_one_place():
    latitude, longitude = 34 + np.arange(0, 2000, 5) * METRE, np.full(400, -118.0)
    place, *middles = gather(latitude, longitude)
    assert np.linalg.norm(on_the_globe(latitude, longitude) - on_the_globe(*middles)[place], axis=1).max() < 70


def test_an_id_is_believed_over_coordinates():
    places = places_of(MAPPED.assign(poi_id=ROW % 2, lat=np.where(ROW == 0, 10, 34.0), lon=-118.0))
    assert places.ids[places.of_stay[:3]].tolist() == [0, 1, 0]
    assert places.latitude[:2].tolist() == [34, 34]


def test_stays_with_no_id_join_the_place_that_they_are_at():
    stays = MAPPED.assign(poi_id=ROW % 70)
    dataset = dataset_of(stays, train=earlier(MAPPED).assign(lat=MAPPED.lat + 20 * METRE))
    assert (routine_of(dataset).visits_to(stays_of(dataset)) == 1).all()


def test_listed_places_name_stays_that_have_only_coordinates():
    listed = pd.DataFrame({"name": ["Pier"], "lat": 34 + 20 * METRE, "lon": -118.0, "category": "Beach"})
    places = places_of(MAPPED, places=listed)
    first, second = places.of_stay[:2]
    assert (places.name[first], places.activity_name(places.activity[first])) == ("Pier", "Beach")
    assert (places.name[second], places.activity[second]) == ("unnamed place", -1)


def test_venue_types_keep_their_words_and_codes_stay_codes():
    places = places_of(
        MAPPED.assign(poi_id=ROW % 4, VenueType=np.array(["Apartment", "workplace", "Pub", "1"])[ROW % 4])
    )
    assert [places.activity_name(code) for code in places.activity] == [
        "Apartment",
        "workplace",
        "Pub",
        "code 1",
        "unknown",
    ]
    assert places.activity[:2].tolist() == [HOME, WORK]
    assert places.activity[3] != HOME


POINTS = geopandas.GeoSeries.from_xy(MAPPED.lon, MAPPED.lat, crs=4326)


@pytest.mark.parametrize(
    ("geometry", "crs"),
    [
        (POINTS.to_wkt(), None),
        ("SRID=4326;" + POINTS.to_wkt(), None),
        (POINTS.to_wkb(hex=True), None),
        (POINTS.to_crs(32611).to_wkt(), "32611"),
    ],
    ids=range(4),
)
def test_geometries_are_read_and_a_broken_one_costs_one_place(geometry, crs):
    places = places_of(STAYS.assign(geom=geometry.mask(ROW == 0, "POINT (1")), crs=crs)
    np.testing.assert_allclose(places.longitude[places.of_stay], MAPPED.lon.mask(ROW == 0), atol=1e-6)


@pytest.mark.parametrize("bad", [("n/a", "?"), ("999", "-118"), ("0", "0"), ("-118", "34"), ("inf", "5"), ("", "")])
def test_an_impossible_coordinate_costs_one_place(bad):
    stays = MAPPED.astype({"lat": str, "lon": str})
    stays.loc[0, ["lat", "lon"]] = bad
    places = places_of(stays)
    assert np.isnan(places.latitude[places.of_stay]).nonzero()[0].tolist() == [0]


@pytest.mark.parametrize("spots", [2, 3, 5, 70])
@pytest.mark.parametrize("stray", [(34, 118), (-34, -118), (90, 180), (-90, -118), (3.4, -11.8), (0, -28)])
def test_a_far_coordinate_leaves_the_map_on_the_city(stray, spots):
    stays = MAPPED.assign(lat=34 + ROW % spots / 1000, lon=-118.0)
    stays.loc[0, ["lat", "lon"]] = stray
    dataset = dataset_of(stays)
    places = dataset.context.places()
    assert bounds_of(dataset) == pytest.approx((-118, 34, -118, 34), abs=0.1)
    assert np.isfinite(geography_of(places).position[places.of_stay[1:]]).all()
    assert np.isfinite(grid_for(places, 20).corners).all()


@pytest.mark.parametrize(
    ("stays", "cause"),
    [
        (MAPPED.rename(columns={"lat": "lon", "lon": "lat"}), "look swapped"),
        (MAPPED.drop(columns="lon"), "a latitude ('lat') but no longitude column"),
        (MAPPED.assign(lat=np.nan), "no row has usable coordinates"),
        (MAPPED.assign(lat=3_700_000.0, lon=400_000.0), "needs their CRS"),
        (STAYS, "no place id"),
        (STAYS.assign(poi_id=3), "the places that 'poi_id' names"),
        (STAYS[["agent_id", "anomaly"]], "no staypoints"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_map_lacks_is_named(stays, cause):
    context = dataset_of(stays).context
    assert not context.has_coordinates
    assert cause in context.why_no_coordinates()


@pytest.mark.parametrize(
    ("training", "cause"),
    [(earlier(STAYS), "needs coordinates"), (earlier(MAPPED).assign(agent_id=999), "has none of")],
    ids=range(2),
)
def test_training_stays_that_were_given_are_not_asked_for_again(training, cause):
    with pytest.raises(InputError, match=cause):
        baseline_table("visit-rate", dataset_of(MAPPED, train=training))


def test_training_stays_with_a_zone_follow_a_dataset_that_has_none():
    bare = earlier(MAPPED).assign(start_datetime=MAPPED.start_datetime.dt.tz_localize(None))
    dataset = dataset_of(bare, train=MAPPED)
    assert np.array_equal(dataset.context.training().start, dataset.start)
