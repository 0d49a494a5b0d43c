import csv


def parse(lines):
    """The meter, day and litres of each line of a CSV file with those headings."""
    return [(row["meter"], row["day"], int(row["litres"])) for row in csv.DictReader(lines)]
