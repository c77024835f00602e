"""Who is attacking a site, judged from its whole log.

`visits` sums up each chunk, on any thread or machine. `history` gathers those sums in order.
`conduct` says what each client did, `breaches` what may have worked, and `assessment` who to ban.
"""
