"""From a profile to a provider."""

from atoll.agentsys.models.interface import Provider
from atoll.agentsys.models.profile import Profile


def connect(profile: Profile) -> Provider:
    """Imports the one SDK needed, which is slow. Sends nothing, and needs no event loop."""
    if profile.route is None:
        from atoll.agentsys.offline.model import OfflineModel

        return OfflineModel()

    from atoll.agentsys.models.remote import RemoteModel

    return RemoteModel(profile.route, profile.spec)
