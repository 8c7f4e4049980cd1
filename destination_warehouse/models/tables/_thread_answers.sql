-- When we last spoke to each person in each thread.
select
    thread_id,
    email,
    max(answered_at) as answered_at
from _store.answers
group by thread_id, email
