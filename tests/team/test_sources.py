import pytest

from tests.support.clients import s3_client
from tests.support.member import simulate_visits

pytestmark = pytest.mark.slow


def test_s3_and_postgres_give_what_the_file_gives(stack, member):
    visits = simulate_visits(30)
    visits.loc[3, "score"] = None
    visits.to_csv(member.home / "visits.csv", index=False)
    s3_client(stack.member).pipe("posterity/data/copy.parquet", visits.to_parquet())
    with stack.connect("study") as database:
        database.execute("create table copy (patient text, arm text, score float8)")
        rows = visits.astype(object).where(visits.notna(), None).to_numpy().tolist()
        database.cursor().executemany("insert into copy values (%s, %s, %s)", rows)
    member.environment["STUDY"] = stack.study_url

    sources = ('"visits.csv"', '"s3://posterity/data/copy.parquet"', '"env:STUDY"\ntable = "copy"')
    from_file, *others = [
        member.posterity("check", member.write_analysis("copy", f"source = {source}"))
        for source in sources
    ]
    assert from_file["models"]["arms"]["n"] == 29
    assert others == [from_file, from_file]


def test_a_wrong_database_password_is_refused_and_not_shown(stack, member):
    member.environment["STUDY"] = stack.database_url("study", "postgres", "mistyped-secret")
    file = member.write_analysis("locked", 'source = "env:STUDY"\ntable = "visits"')
    refusal = member.refusal("check", file)
    assert "refused the user name or the password" in refusal
    assert "mistyped-secret" not in refusal


def test_a_missing_object_on_s3_is_a_mistake_and_not_an_outage(member):
    file = member.write_analysis("absent", 'source = "s3://posterity/data/absent.csv"')
    assert "absent.csv" in member.refusal("check", file, status=2)
