# A laptop: CPUs only. Every value is the default that docs/settings.md lists.
{}
