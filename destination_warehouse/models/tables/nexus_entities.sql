-- One row per person or organisation on any correspondence. Free-mail providers are not organisations.
-- key: entity_id
with persons as (
    select
        *,
        domain in (select domain from _store.internal_domains) as is_internal
    from _store.persons
),

entities as (
    select
        'per_' || md5('email-' || email) as entity_id,
        'person' as entity_type,
        name,
        email,
        null as domain,
        is_internal,
        first_seen_at,
        last_seen_at,
        first_ingested_at,
        last_ingested_at
    from persons
    union all
    select
        'grp_' || md5('domain-' || organization),
        'group',
        organization,
        null,
        organization,
        organization in (select domain from _store.internal_domains),
        min(first_seen_at),
        max(last_seen_at),
        min(first_ingested_at),
        max(last_ingested_at)
    from persons
    where organization is not null
    group by organization
)

select
    entity_id, -- `per_` and the MD5 of `email` and the address, or `grp_` and the MD5 of `domain` and the domain.
    entity_type, -- `person` or `group`.
    name, -- A person's newest display name, or an organisation's domain.
    email, -- A person's address, with its aliases resolved; null for an organisation.
    domain, -- An organisation's registrable domain; null for a person.
    is_internal, -- That domain, or the domain of the address, is in `internal_domains`.
    entity_id as traits_entity_id, -- The same as `entity_id`.
    first_seen_at as first_interaction_at, -- The first message that they were on.
    last_seen_at as last_interaction_at, -- The latest one.
    first_ingested_at as _created_at, -- The earliest `_ingested_at` of those messages.
    last_ingested_at as _updated_at, -- The latest.
    null::timestamptz as _last_merged_at, -- Null: aliases resolve as mail is read, so entities never merge.
    last_ingested_at as _processed_at -- The same as `_updated_at`.
from entities
