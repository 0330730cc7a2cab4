def rising(question, view):
    """Expect a gain for a direction that is commoner in the newer half of the papers."""
    name = question.directions[0].name.lower()
    papers = sorted(view.papers, key=lambda paper: paper.date)
    mentions = [name in paper.title.lower() for paper in papers]
    half = len(mentions) // 2
    return 0.7 if sum(mentions[-half:]) > sum(mentions[:half]) else 0.3
