from settings import DEFAULTS, merged


class Client:
    def __init__(self, **overrides):
        self.settings = merged(DEFAULTS, overrides)

    def log_in(self, token):
        self.settings["headers"]["authorization"] = token

    def tag(self, name):
        self.settings["tags"].append(name)
