"""Every fixed limit, by topic. docs/limits.md is written from this file.

A comment that stands alone is a heading there. One above a limit is its row: what it bounds, and what happens past it.
"""

KB = 1000
MB = 1000 * KB

# Calls and connections

# One text argument. Longer is refused.
ARGUMENT_CHARS = 2_000_000
# Entries in one list argument. More are refused.
ARGUMENT_ITEMS = 10_000
# One reply of the IMAP server. Larger drops the connection, with an error.
SERVER_REPLY_BYTES = 160 * MB
# One request under `--http`. Larger gets status 413.
HTTP_REQUEST_BYTES = 32 * MB
# Time that calls get to answer when `--http` is stopped. Then they are cut off; sends and changes still finish.
HTTP_STOP_SECONDS = 5

# Listing and searching

# Messages in one listing. A larger `limit` is lowered to this.
LIST_MESSAGES = 200
# Time that a listing waits for mail. A larger `wait_seconds` is lowered to this.
WAIT_SECONDS = 40
# One search term. Longer is refused.
SEARCH_CHARS = 1000
# Messages that one search examines itself, where the server cannot filter. Then it gives a note and a cursor.
SCANNED_MESSAGES = 5000
# Bodies that one search reads itself, where the server cannot search for the text. Then it gives a note and a cursor.
SCANNED_BODIES = 500
# A folder's latest arrivals that a search matches itself, where a provider indexes late. Older ones need its index.
UNINDEXED_MESSAGES = 50
# Life of a counted search's `selection`. Then the messages must be counted again.
SELECTION_SECONDS = 3600
# Subject, sender or recipients in a listing's row. Longer is cut, with a mark; `get_message` has them whole.
ROW_FIELD_CHARS = 500
# File names in a listing's row. The rest are counted; `get_message` lists them.
ROW_FILES = 10
# The start of a body that a row's snippet is taken from. The rest is not read.
SNIPPET_SOURCE_CHARS = 10_000

# Reading a message

# Messages in one `get_messages` call. More are refused.
READ_MESSAGES = 50
# A message or part that is downloaded whole. Larger is refused.
MESSAGE_BYTES = 150 * MB
# A message's header block. The rest is not read.
HEADER_BYTES = 1 * MB
# Parameters of one MIME header, counting each piece of a long name. The rest are not read.
PARAMETERS = 200
# A Message-ID that is shown. A longer one is cut, with a mark; in `references` it is left out.
MESSAGE_ID_CHARS = 500
# Addresses of one header that are checked for a disguise. The rest are not.
CHECKED_ADDRESSES = 20
# An address for unsubscribing. A longer one is left out.
UNSUBSCRIBE_CHARS = 2000
# Nesting of MIME parts. Deeper parts are listed as one file.
MIME_DEPTH = 50
# MIME parts in one message. The rest are left out, with a mark.
MIME_PARTS = 2000
# One text part of a message. The rest is cut, with a mark.
TEXT_PART_BYTES = 10 * MB
# All the text parts of one message together. Later ones are left out, with a mark.
MESSAGE_TEXT_BYTES = 30 * MB
# Lines of a flowed text that are joined into paragraphs. A longer text keeps its line breaks.
FLOWED_LINES = 500_000
# A mail's plain text or HTML that is compared with the other. Past it both are shown, and no divergence is reported.
COMPARED_CHARS = 500_000
# A link in a message's text. A longer one is cut to its host, unless it signs in or `full_links` is set.
LINK_CHARS = 200
# An attached message that must be downloaded whole to be shown. A larger one is only listed as a file.
ENCODED_MESSAGE_BYTES = 2 * MB
# Property values in one winmail.dat. The rest are not read.
WINMAIL_VALUES = 100_000
# The compressed rich text of a winmail.dat that has no other text. A larger one is left out, with a mark.
WINMAIL_RTF_BYTES = 100 * KB
# Wrappers of one message, such as winmail.dat, in which rich text is read. In later ones it is left out.
RTF_WRAPPERS = 3

# HTML

# Incoming HTML. Of a longer one only the start is read, with a mark.
HTML_READ_CHARS = 5_000_000
# The start that is read of HTML past `HTML_READ_CHARS`. It is short, so that the answer comes quickly.
HTML_START_CHARS = 500_000
# Outgoing HTML. Longer is refused.
HTML_SEND_CHARS = 500_000
# Nesting of HTML elements. Deeper is read as plain text, and refused for sending.
HTML_DEPTH = 400
# Unclosed formatting tags carried into later blocks; an nth of it in a mail's nth HTML part. Past it, as `HTML_DEPTH`.
HTML_REOPENED = 200_000
# Attributes of one HTML tag. More is refused for sending; from there on, all but short HTML is read as plain text.
HTML_ATTRIBUTES = 500
# The style sheets of one HTML part. Larger ones are not applied, with a mark, and refused for sending.
STYLE_SHEET_CHARS = 500_000
# Steps spent matching style rules; an nth of it in a mail's nth HTML part. Past it, as for `STYLE_SHEET_CHARS`.
STYLE_MATCH_STEPS = 2_000_000
# The styles of outgoing HTML, once its style sheets are folded into the elements. More is refused.
INLINED_STYLE_CHARS = 1_000_000

# Injection shapes

# Windows of one text that the classifier scores in the search for injection shapes. The rules judge the rest.
SCORED_WINDOWS = 1000
# Encodings inside one another that are undone in the search for injection shapes. Deeper ones are not read.
ENCODING_DEPTH = 3
# Spaced-out letters in one text that are cut into words in the search for injection shapes. The rest are joined.
SPACED_LETTERS = 20_000

# Invitations and bounces

# A calendar that is read as an invitation. A larger one is only listed as a file.
INVITATION_BYTES = 2 * MB
# One field of an invitation. The rest is cut, with a mark; the calendar as an attachment has all of it.
INVITE_FIELD_CHARS = 500
# A calendar file. The rest is cut, with a mark.
CALENDAR_CHARS = 2_000_000
# Rules of one time zone in a calendar file. Only the last ones are used.
ZONE_RULES = 20
# The start of a bounce's text, and of each of its reports, that is searched. The rest is not.
BOUNCE_CHARS = 200_000
# The reason for a bounce. The rest is cut, with a mark.
BOUNCE_REASON_CHARS = 300

# Attachments

# An attachment that is opened as a document. Larger is refused, but can be saved.
DOCUMENT_BYTES = 50 * MB
# Pages, slides or sheets of a document. Of a longer one only the start is read, with a mark.
DOCUMENT_PAGES = 2000
# The start that is read of a document past `DOCUMENT_PAGES`. It is short, so that the answer comes quickly.
DOCUMENT_START_PAGES = 200
# Text taken from one document. The rest is cut, with a mark.
DOCUMENT_CHARS = 5_000_000
# Time that the process which opens a document may take. Then it is ended, with an error.
DOCUMENT_SECONDS = 30
# Memory of the process that opens a document. More ends it, with an error.
DOCUMENT_MEMORY_BYTES = 1500 * MB
# Documents that are being opened at one time. Further ones wait.
DOCUMENTS_AT_ONCE = 2
# What a zipped document unpacks to. Larger is refused.
UNPACKED_BYTES = 300 * MB
# The XML of one Word document or slide. Larger is refused.
XML_PART_BYTES = 80 * MB
# Files listed from one archive. The rest are cut, with a mark.
ARCHIVE_FILES = 20_000
# Pixels of an image. More are refused.
IMAGE_PIXELS = 120_000_000
# The longer side of an image that is shown. Larger is scaled down.
IMAGE_SIDE_PIXELS = 1500
# An image that is shown. Larger is compressed and scaled down until it fits.
IMAGE_SHOWN_BYTES = 300 * KB

# Threads, contacts and unanswered mail

# Messages that one search for a thread takes in. The rest are left out, with a note.
THREAD_MESSAGES = 3000
# Searches for one thread; only replies that name just their parent and change the subject need many. Then a note.
THREAD_SEARCHES = 30
# Messages of a thread that one call reads. The rest follow by `cursor`.
THREAD_PAGE_MESSAGES = 100
# Text of a thread that one call downloads. The rest follows by `cursor`.
THREAD_PAGE_BYTES = 10 * MB
# A body in which quoted history is looked for. A longer one is given whole.
QUOTING_BODY_CHARS = 1_000_000
# Lines of a body in which quoted history is looked for. A longer one is given whole.
QUOTING_BODY_LINES = 30_000
# Latest messages that `find_contact` reads in Sent, and as many elsewhere; likewise of the server's hits. Then a note.
CONTACT_MESSAGES = 2000
# Sent messages that one call of `list_awaiting_reply` checks. Then it gives a note and a cursor.
AWAITING_SENT = 500
# Possible answers that `list_awaiting_reply` reads. Then it gives a note.
AWAITING_ANSWERS = 20_000
# Bounces that `list_awaiting_reply` opens. Then it gives a note.
AWAITING_BOUNCES = 200

# Changing mail and folders

# Messages that successive calls change without an approval. Past it the person is asked.
UNASKED_MESSAGES = 25
# Pause between changes after which the count towards `UNASKED_MESSAGES` starts again.
ROW_PAUSE_SECONDS = 600
# Flags and keywords in one call. More are refused.
FLAGS_AT_ONCE = 20
# The name of a new folder, with its parents. Longer is refused.
FOLDER_NAME_CHARS = 250
# Life of an undo. Then the change can no longer be undone.
UNDO_SECONDS = 7 * 24 * 3600

# Writing mail

# One outgoing address, as SMTP bounds it. Longer is refused.
ADDRESS_BYTES = 254
# The display name of an outgoing address. Longer is refused.
NAME_BYTES = 350
# An outgoing subject. Longer is refused; one taken from an original is cut.
SUBJECT_CHARS = 2000
# Message-IDs in an outgoing References header. The first and the newest are kept.
REFERENCES = 100
# The name of an attached file. A longer one keeps its start and its ending.
FILENAME_CHARS = 255
# Life of an `idempotencyKey` of `create_draft`. Then the same call makes another draft.
DRAFT_KEY_SECONDS = 900

# Sending

# Time in which a send's `idempotencyKey`, or the same mail again, gets the first receipt. Then that is erased.
REPLAY_SECONDS = 15 * 60
# Time for which a send of unknown outcome blocks the same mail, and a like send is warned of. A draft's record stays.
RECORD_SECONDS = 24 * 3600
# The start of the text that a send's receipt shows. The rest is cut, with a mark.
RECEIPT_BODY_CHARS = 500
# The newest messages in Sent among which a missing draft is looked for. Past them it is `draft_not_found`.
SENT_SCANNED = 2000
# Folders besides the inbox in which the original of a sent reply is looked for. In others it is not marked answered.
ANSWERED_FOLDERS = 100

# Approval

# Time in which an approval can be given. Then it is void.
APPROVAL_SECONDS = 600
# Time that a call waits for the approval page. Then it returns `approval_pending`, and the page stays open.
APPROVAL_WAIT_SECONDS = 45
# Declined approvals in ten minutes. Then nobody is asked, and calls get `rate_limited`.
DECLINES = 5
# Text in a client's approval form. Longer mail goes to the approval page.
FORM_TEXT_CHARS = 4000
# Approval pages that are open at once. Further calls get `rate_limited`.
OPEN_PAGES = 50
# Pictures in the approval page's view of a mail, counted at each use. Further ones are left out, with a mark.
PAGE_PICTURE_BYTES = 30 * MB

# Setting up

# Time for one look-up of a domain's servers. Then `setup` goes on without it.
LOOKUP_SECONDS = 5
# An autoconfig file. A larger one is ignored.
AUTOCONFIG_BYTES = 200 * KB
# Time in which an OAuth sign-in can be finished. Then `login` must be run again.
SIGN_IN_SECONDS = 900
