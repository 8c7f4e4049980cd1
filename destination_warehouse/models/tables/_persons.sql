-- One row per person on any correspondence. Entities and memberships come from here, and not from traits and
-- declarations, which say the same in many more rows.
with spellings as (
    select
        email,
        name,
        domain,
        organization,
        min(sent_at) as first_seen_at,
        max(sent_at) as last_seen_at,
        min(_ingested_at) as first_ingested_at,
        max(_ingested_at) as last_ingested_at
    from _store.contacts
    group by email, name, domain, organization
)

select
    email,
    first(name order by name is null, last_seen_at desc nulls last, name) as name,
    min(domain) as domain,
    min(organization) as organization,
    min(first_seen_at) as first_seen_at,
    max(last_seen_at) as last_seen_at,
    min(first_ingested_at) as first_ingested_at,
    max(last_ingested_at) as last_ingested_at
from spellings
group by email
