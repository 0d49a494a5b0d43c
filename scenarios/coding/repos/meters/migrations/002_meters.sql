create table meters (id text primary key, street text not null);
