"""One line of a report card."""

from gradebook.letters import letter


def report_line(subject, scores):
    average = sum(scores) / len(scores)
    return f"{subject}: {average:.1f} ({letter(average)})"
