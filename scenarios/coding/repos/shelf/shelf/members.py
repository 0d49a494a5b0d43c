from shelf.errors import Refused
from shelf.records import Member


def join(library, name, email):
    if any(member.email == email for member in library.members):
        raise Refused("That address is already registered.")
    member = Member(name, email)
    library.members.append(member)
    return member
