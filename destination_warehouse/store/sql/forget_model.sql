delete from _store.messages;
delete from _store.message_participants;
delete from _store.placements;
delete from _store.copy_facts;
delete from _store.copy_bodies;
