-- Every participant who is not a test address.
select
    email_id,
    role,
    email,
    name,
    domain,
    organization
from _store.message_participants as participants
where not exists (select 1 from _store.test_emails where test_emails.email = participants.email)
