with correspondence as (
    select
        message_id,
        thread_id,
        sent_at,
        subject,
        sender_email
    from {{ source('mail', 'gmail_messages') }}
    where not (is_automated_or_bulk_message or is_draft or is_spam or is_trash)
),

involvement as (
    select distinct
        email,
        message_id
    from {{ source('mail', 'gmail_message_participants') }}
),

activity as (
    select
        involvement.email,
        count(*) filter (mail.sender_email = involvement.email) as count_messages_from,
        count(*) filter (mail.sender_email is distinct from involvement.email) as count_messages_to,
        count(distinct mail.thread_id) as count_threads,
        max(mail.sent_at) as last_message_at,
        first(mail.subject order by mail.sent_at desc nulls last, mail.message_id) as last_subject
    from involvement
    inner join correspondence as mail on involvement.message_id = mail.message_id
    group by involvement.email
)

select
    contacts.address,
    contacts.name,
    contacts.account,
    contacts.stage,
    coalesce(activity.count_messages_from, 0) as count_messages_from,
    coalesce(activity.count_messages_to, 0) as count_messages_to,
    coalesce(activity.count_threads, 0) as count_threads,
    activity.last_message_at,
    activity.last_subject
from {{ ref('crm_contacts') }} as contacts
left join activity on contacts.email = activity.email
