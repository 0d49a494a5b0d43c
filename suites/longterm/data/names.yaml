# The parts that names are put together from. No item of a list may begin or end another, or one mark would be found in
# the next.
first: [Odile, Bram, Esme, Petra, Yusuf, Hugo, Ruben, Marek, Priya, Selma, Emeka, Lucia, Colm, Freya, Anil, Sanna, Carmen,
  Dario, Greta, Idris, Tomas, Rafi, Kwame, Nadia, Ilse, Viktor, Arlo, Thea, Wanda, Noor, Piet, Caleb, Bruna, Felix, Maren,
  Aiko, Bashir, Cerys, Dmitri, Eamon, Farida, Gideon, Hattie, Imran, Jolanta, Kenji, Leila, Mateo, Niamh, Osric, Paloma,
  Quentin, Rhona, Stellan, Tamsin, Umar, Vesna, Wilf, Ximena, Yara, Zoltan, Agnes, Benedek, Chioma, Declan, Elodie, Fintan,
  Gwen, Hamid, Ingrid, Jasper, Kirsty, Lorcan, Mirela, Nikhil, Orla, Pascal, Roza, Sunil, Tariq]
last: [Okoro, Vance, Baird, Sato, Reyes, Quill, Novak, Lund, Mistry, Holt, Abara, Bellamy, Castell, Dunphy, Ekwueme, Farrow,
  Gallo, Haddad, Ibarra, Jessop, Kovacs, Laidlaw, Mbeki, Nakamura, Ostrow, Pereira, Quarrie, Rahman, Sandhu, Tierney,
  Ulrich, Varga, Whitlock, Yilmaz, Zielinski, Achebe, Brandt, Corrigan, Dacosta, Ellery, Fenwick, Gopal, Hargreave, Iqbal,
  Jansen, Kerrigan, Lombard, Moreau, Nyberg, Oyelaran, Pritchard, Rosetti, Sorensen, Thackeray, Upton, Villiers, Wojcik,
  Yardley, Zamora, Amsel, Bhatt, Cromarty, Devlin, Espinoza, Fairley, Gunnell, Hosseini, Ivanov, Joshi, Kinsella, Lindqvist,
  Maguire, Naidoo, Ogilvie, Petrakis, Rourke, Szabo, Trevino, Urquhart, Vidal, Wexler, Yeoman, Zeller, Ansah, Bianchi,
  Chaudhry, Drummond, Eriksen, Fontaine, Gilchrist]
place_starts: [Ald, Ash, Brin, Cal, Cor, Dun, Elm, Fen, Fox, Gar, Har, Hol, Kes, Lar, Mar, Orm, Pen, Salt, Tol, Wren, Bex,
  Crom, Dray, Ever, Frith, Glen, Hurst, Ink, Kirk, Lang, Mel, Nor, Oak, Pres, Rad, Sedge, Thorn, Ux, Wel, Yar]
place_ends: [by, combe, cott, den, ford, ley, low, mere, more, stead, thorpe, ton, wick, bourne, dale, field, ham, holme,
  minster, ridge, shaw, well, worth, bury]
brand_starts: [Larch, Heron, Amber, Birch, Cedar, Finch, Granite, Hazel, Ivory, Juniper, Lark, Maple, Nettle, Otter, Pine,
  Quartz, Raven, Slate, Teal, Vine, Willow, Yew, Aspen, Bramble, Clover, Dove, Ember, Flint, Gorse, Hawk, Iron, Jade, Kite,
  Linden, Moss, Onyx, Plover, Rowan, Sorrel, Thistle]
brand_ends: [gate, line, point, way, bridge, crest, bank, mark, stone, croft, side, view, wood, cross, hill, brook, haven,
  light, path, reach]
street_starts: [Tanner, Cooper, Fletcher, Chandler, Mercer, Draper, Glover, Saddler, Weaver, Mason, Carter, Fuller, Dyer,
  Cutler, Thatcher, Bellfounder, Limekiln, Ropewalk, Tollgate, Windmill, Gasworks, Foundry, Brewery, Quarry, Viaduct, Canal,
  Priory, Abbey, Friary, Minster, Almshouse, Barracks, Garrison, Jubilee, Coronation, Waterloo, Trafalgar, Albion, Regent,
  Sovereign, Orchard, Paddock, Warren, Spinney, Coppice, Hawthorn, Sycamore, Chestnut, Mulberry, Laburnum, Magpie, Curlew,
  Kingfisher, Nightingale, Sandpiper, Pilgrim, Drovers, Packhorse, Ferryman, Lamplighter]
street_ends: [Row, Lane, Street, Road, Yard, Close, Wharf, Parade, Crescent, Terrace, Avenue, Drive, Rise, Court, Square, Mews,
  Grove, Approach, Gardens, Passage]
nickname_starts: [Blue, Crooked, Dusty, Golden, Grumpy, Hidden, Jolly, Leaky, Lofty, Muddy, Noisy, Pink, Rusty, Sleepy, Tiny,
  Velvet, Wonky, Windy, Frosty, Purple, Shiny, Creaky, Draughty, Giant, Green, Lonely, Lucky, Mighty, Posh, Quiet, Scarlet,
  Silver, Smoky, Soggy, Speedy, Striped, Sunny, Tartan, Wobbly, Yellow]
nickname_ends: [Kettle, Lighthouse, Bunker, Castle, Beehive, Igloo, Teapot, Barge, Pagoda, Fortress, Shoebox, Aquarium, Maze,
  Wigwam, Submarine, Chapel, Hangar, Cuckoo, Walrus, Badger, Penguin, Flamingo, Tortoise, Pelican, Anchor, Lantern, Chimney,
  Turret, Caravan, Gazebo, Galleon, Bandstand, Dovecote, Grotto, Pyramid, Treehouse, Zeppelin, Canoe, Trumpet, Wardrobe]
mailboxes: [accounts, payables, finance, ledger, office, admin, bills, purchasing, bookkeeping, payments]
# The ranges that are kept for fiction in the United Kingdom.
phones: ["0113 496 0###", "0114 496 0###", "0115 496 0###", "0116 496 0###", "0117 496 0###", "0118 496 0###",
  "0121 496 0###", "0131 496 0###", "0141 496 0###", "0151 496 0###", "0161 496 0###", "020 7946 0###"]
