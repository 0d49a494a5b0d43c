create table readings (meter text not null, day text not null, litres integer not null, primary key (meter, day));
