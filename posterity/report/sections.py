"""Reading a run's document: which parts succeeded, and what must stay out of a report."""

from posterity.posterior.documents import Document


def succeeded(document: Document, section: str) -> dict[str, Document]:
    """Return those of the `models`, `comparisons` or `anova` that have results."""
    return {name: part for name, part in document[section].items() if "error" not in part}


def names_groups(rows: list[Document], details: Document, data: Document) -> bool:
    """Tell whether an effect's rows are labelled with groups, which are often participants."""
    columns = {*rows[0]["at"], details["variable"]}
    return any(data["columns"].get(column, {}).get("type") == "group" for column in columns)


def shown_effects(model: Document, data: Document) -> dict[str, list[Document]]:
    """Return the effects that name no group."""
    return {
        name: rows
        for name, rows in model["effects"].items()
        if not names_groups(rows, model["effect_details"][name], data)
    }
