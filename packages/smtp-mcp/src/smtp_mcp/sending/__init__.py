"""From arguments or a draft to a delivered mail.

Deciding, without I/O: `allowlist`, `policy`, `review`, `preview`, `question`, `lifecycle`, `receipt`, `refusals`.
Remembering: `ledger`, `owners`. SMTP: `connection`, `line`, `delivery`. IMAP: `link`, `filing`.
`send` puts them in order, and `outbox` holds what one account needs of them.
"""
