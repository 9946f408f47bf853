"""Outgoing mail as values, without network I/O. Bad input raises a `MailError`. Import from the modules.

New mail (`addresses`, `files`, `compose`). Check the allowlist before loading files:

    sender = choose_identity(from_text, identities)
    people = parse_recipients(to, cc, bcc)
    files = load_files(FilePolicy(directory, types, max_bytes), names, max_message_bytes)
    prepared = compose(Mail(sender, people.to, people.cc, people.bcc, subject=..., body=..., files=files))
    prepared.check_size(max_message_bytes)

A `Prepared` (`prepared`) has all that a preview, an approval and a receipt show, and:

    prepared.sender.wire, [each.wire for each in prepared.recipients.all]    # the envelope
    prepared.digest                  # every byte but Date and Message-ID
    prepared.likeness                # the same recipients, subject, text and files
    outgoing = prepared.stamp()      # a fresh Date, at the moment of sending
    outgoing.data(), outgoing.data(bcc=True)     # for SMTP, and for Sent: read in blocks, never copied (`chunks`)
    outgoing.needs_8bitmime, outgoing.needs_smtputf8

Replies and forwards (`replies`) are a `Mail` to be filled in:

    mail = replace(reply(original_headers, original_text, identities, reply_all=True), body=..., signature=...)
    mail = replace(forward(original_headers, original_text, identities, files), to=..., body=...)
    thread_id(headers)

Drafts (`stored`, `editing`, `draft_id`):

    data = draft_data(compose(mail), mail.format)      # to APPEND, marked so that is_ours(Headers(data.header))
    str(DraftId(uidvalidity, uid, draft_digest(raw))), parse_draft_id(text)
    edited = edit_draft(raw, Edit(body=..., add_files=files))    # .data, .added_recipients, .had_recipients
    prepared = prepare_draft(raw, identities)          # any program's draft, as a Prepared
"""
