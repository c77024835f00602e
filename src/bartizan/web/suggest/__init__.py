"""Suggest exclusions for what a site's ordinary users keep tripping over.

`traffic` reads the alerts, `places` groups them by route and field, `texts` tells writing from
payloads, `witnesses` decides whose word counts, and `suggestions` words the exclusions.
"""
