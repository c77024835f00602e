from datetime import datetime

import numpy as np

from bartizan.web.logs.parse.line import Role
from bartizan.web.policy.proxies import TrustedProxies


def read_columns(batch, trusted=()):
    """All that a batch can say of its lines."""
    lines = np.arange(len(batch.lines))
    texts = {role.name.lower(): batch.texts(lines, role) for role in Role if role <= Role.AGENT}
    texts |= {"client": batch.clients(lines, TrustedProxies(trusted)), "agent": batch.agents(lines)}
    texts |= {"unparsed": batch.unparsed(lines)}
    return {name: column.tolist() for name, column in texts.items()} | {
        "time": [
            (time and datetime.fromisoformat(time)) or None for time in batch.times(lines).tolist()
        ],
        "size": batch.lines["size"].tolist(),
        "has_forwarded": batch.has_forwarded(lines).tolist(),
        "status": [status or None for status in batch.lines["status"].tolist()],
    }
