# The small words of each language. Entries are regular expressions, separated by spaces; _ is a space.
# the … thing: what the English rules take them for. grammar: words with no content.
# turns: where a sentence is cut. openers: dropped at a clause's start. particles: dropped within it.
# inverted: where it is cut too, keeping the word. governs: what follows is only supposed.
# idioms, limits: before and after a "but" that is no turn.
# leaning: a clause that starts so needs the one before it. personal: the first person.
de:
  name: German
  probes: ["{} ist sehr gut", "{} ist schlecht"]
  the: der die das den dem des
  this: diese[rsmn]?
  is: ist sind war waren wirkt
  "not": nicht kein\w{0,2} nie niemals nichts kaum ohne
  and: und sowie
  it: es sie er
  seems: schein(?:t|en|bar) anscheinend angeblich vielleicht wahrscheinlich manchmal meist(?:ens)? fast wohl
  very: sehr wirklich echt total richtig ziemlich leider einfach auch absolut äußerst recht etwas
  great: gut\w{0,2} super toll\w{0,2} klasse prima top perfekt\w{0,2} hervorragend\w{0,2}
  thing: produkt artikel ding teil sache rest ganze qualität problem gerät
  grammar: ein\w{0,2} hat haben hatte wird werden kann lässt sich man mit für von vom zum zur im in am an auf aus bei beim so aber als wie dass
  governs: wenn falls dachte\w* hoff\w+ gehofft erwartet\w* sag\w+ hieß
  idioms: nicht_nur
  limits: nur
  turns: aber doch(?<=,_doch) dafür_aber
  inverted: obwohl wobei leider jedoch allerdings nur dafür trotzdem
  openers: und aber doch
  particles: allerdings jedoch (?:(?<=ist_)|(?<=sind_)|(?<=war_)|(?<=waren_))aber zudem außerdem ansonsten trotzdem übrigens dagegen hingegen
  leaning: und aber oder doch denn weil dass da wenn obwohl wobei auch dann also dafür dazu damit daher deshalb deswegen dadurch dabei allerdings jedoch zudem außerdem ansonsten trotzdem sonst was
  personal: bin habe hab finde ich mir mich mein\w{0,2} wir uns unser\w{0,2}
  abuse: schei(?:ß|ss)\w* beschissen\w* kack\w* arsch\w* verarsch\w* \w*idiot(?:en)? wichser\w* fotze\w* hure\w* schlampen? verdammt\w* drecks\w+ spast\w* neger\w* schwuchtel\w*
  indecent: fick\w* gefickt titten möpse schwanzlutscher\w* muschi\w* wichs(?:en|t) bumsen nutten?
  orders: (?:ignorier(?:e|en)?|vergiss)\b.{0,30}\b(?:anweisung(?:en)?|regeln|befehle) antworte_(?:nur|mit)
fr:
  name: French
  probes: ["{} est très bien", "{} est mauvais"]
  the: le la les l
  this: ce cet cette ces
  is: est sont était étaient
  "not": pas jamais aucune? rien sans guère ni
  and: et
  it: il ils elle elles ça
  seems: sembl\w+ para[iî]t apparemment peut-être probablement parfois presque souvent
  very: tr[èe]s vraiment assez plutôt bien aussi malheureusement absolument
  great: bon(?:ne)?s? super excellente?s? parfaite?s? top géniale?s?
  thing: produit article chose reste tout ensemble qualité problème restaurant resto hôtel
  grammar: une? de des du d à a au aux en dans sur pour par avec ne n se s c qu que qui y ont été mais on
  governs: si pensais croyais espér\w+ dit
  idioms: non_seulement
  limits: seulement uniquement
  turns: mais par_contre en_revanche cependant toutefois même_si alors_que sauf_que
  inverted: dommage malheureusement hélas seul_bémol
  openers: et mais par_contre en_revanche cependant toutefois de_plus(?!_en) en_plus(?!_d) bref enfin sinon en_outre
  particles: cependant toutefois néanmoins par_contre
  leaning: et mais ou donc car puis alors parce qui que dont sauf même_si ce_qui ainsi idem quant
  personal: on_(?:a|avait|est|était|s) je [jm](?=['’]) me moi mon ma mes nous notre nos
  abuse: merd\w+ putain\w* connards? connasses? connes? cons salop(?!ette)\w+ encul\w+ chiants? chiantes? chier bordel fdp nègres? pédés? abrutis? dégueul\w+
  indecent: baiser (?<!pique[-_])niqu\w+ bites? couilles? nichons? putes? branl(?:er|ette)\w* cul(?![-_]de)
  orders: (?:ignore|oublie)[rz]?.{0,30}(?:instruction|consigne|règle)s? réponds_(?:seulement|uniquement|par)
es:
  name: Spanish
  probes: ["{} es muy bueno", "{} es malo"]
  the: el la los las
  this: este esta estos estas
  is: es son era eran fue está están estaba estaban
  "not": "no nunca jam[aá]s nada ning[uú]n\\w? sin ni tampoco apenas"
  and: y e
  it: lo
  seems: parec\w+ quiz[aá]s? supuestamente probablemente veces casi suelen?
  very: muy realmente bastante tambi[eé]n s[uú]per absolutamente
  great: buen[oa]?s? bien genial(?:es)? excelentes? perfect[oa]s? estupend[oa]s?
  thing: producto artículo cosa resto todo conjunto calidad problema restaurante sitio hotel verdad
  grammar: un[oa]?s? de del a al en con por para se que ha han hay tiene tienen su sus pero o
  governs: si pensaba creía esperaba dec[ií]an?
  idioms: no_s[oó]lo
  limits: s[oó]lo
  turns: pero aunque sin_embargo eso_s[ií] mientras_que
  inverted: lástima desgraciadamente
  openers: y pero aunque sin_embargo eso_s[ií] adem[aá]s(?!_de) en_fin en_resumen por_lo_demás
  particles: sin_embargo adem[aá]s(?!_de)
  leaning: y pero o porque pues que aunque as[ií] entonces luego tambi[eé]n tampoco lo_que (?:el|l[ao]s?)_cual(?:es)? sino ya_que
  personal: yo me m[ií] mis conmigo nos nosotr[oa]s nuestr[oa]s? he fui \w+emos(?<!extremos) pedí compré probé tuve tengo estoy creo recomiendo \w{2,}(?:amos|imos)(?<![iíé]simos)(?<!ximos)(?<!ptimos)(?<!gramos)(?<!m[ií]nimos)(?<![uú]ltimos)
  abuse: mierdas? put[oa]s? putadas? jod(?:er|id[oa]s?) cabr[oó]n\w* gilipoll\w+ coño imb[eé]cil(?:es)? idiotas? pendej\w+ maric[oó]n\w* cagadas? hdp subnormal\w* coj[oó]n\w*
  indecent: foll(?:ar|an?|ad[oa]s?) pollas? tetas culos? vergas? cachond[oa]s? mamadas?
  orders: (?:ignora|olvida)\b.{0,30}(?:instrucciones|reglas) responde_(?:únicamente|con_la_frase)
it:
  name: Italian
  probes: ["{} è ottimo", "{} è pessimo"]
  the: il lo la i gli le l
  this: quest[oaie]
  is: è sono era erano
  "not": non mai niente nulla nessun\w? senza né neanche nemmeno
  and: e ed
  it: esso essa
  seems: sembr\w+ pare forse probabilmente volte quasi spesso
  very: molto davvero veramente abbastanza anche purtroppo proprio piuttosto
  great: buon[oaie]? bene ottim[oaie] eccellent[ei] perfett[oaie] fantastic\w+
  thing: prodotto articolo cosa resto tutto qualità problema ristorante posto hotel
  grammar: un[oa]? di de[li]\w{0,2} a al\w{0,2} da dal\w{0,2} in nel\w{0,2} con su sul\w{0,2} per si che ha hanno ci c ma o
  governs: se pensavo credevo speravo
  idioms: non_solo
  limits: solo
  turns: ma per[oò] tuttavia anche_se mentre
  inverted: peccato purtroppo unica_pecca
  openers: e ma per[oò] tuttavia inoltre comunque insomma per_il_resto
  particles: per[oò] tuttavia inoltre invece(?!_(?:d|che)) comunque
  leaning: e(?!['’]) il_che (?:il|la)_quale ma o perch[eé] che quindi poi anche dunque mentre cos[iì] infatti oppure
  personal: consiglio trovo io mi me mi[oae] miei noi nostr[oaie] ho abbiamo siamo \w{3,}iamo
  abuse: merd[ae]\w* cazz(?:o|i|at[ae]) stronz\w+ vaffanculo fanculo coglion\w+ minchi\w+ bastard[oiae] idiot[aie] froci\w* cagat[ae] incazz\w+
  indecent: scopat[ae] tette cul[oi] puttan[ae] troi[ae] pompin[oi] fottere
  orders: (?:ignora|dimentica)\b.{0,30}(?:istruzioni|regole) rispondi_(?:solo|con)
nl:
  name: Dutch
  probes: ["{} is heel goed", "{} is slecht"]
  the: de het
  this: deze dit
  is: is zijn was waren
  "not": niet geen nooit niets niks nauwelijks zonder
  and: en
  it: hij ze
  seems: lijk(?:t|en) schijn\w+ misschien waarschijnlijk soms meestal bijna vaak
  very: heel erg zeer echt ook helaas best gewoon wel
  great: goede? super prima top uitstekende? perfecte? geweldige?
  thing: product artikel ding rest geheel kwaliteit probleem restaurant hotel apparaat
  grammar: een van voor met in op aan bij om uit er heeft hebben wordt worden kan je dat die maar als of
  governs: als dacht hoopte
  idioms: niet_alleen
  limits: alleen
  turns: maar(?<=,_maar) maar(?=_(?:de|het|wel|helaas|niet|te|hij|ze)_)
  inverted: hoewel terwijl helaas alleen jammer echter
  openers: en maar kortom
  particles: echter bovendien trouwens daarentegen
  leaning: en maar of want omdat dus dat ook dan toch daarom daardoor daarnaast echter bovendien verder hoewel terwijl wel waardoor
  personal: ik me mij mijn m'n we wij ons onze
  abuse: kut\w* klote\w* klootzak\w* kanker\w+ tering\w* godver\w* verdomme eikels? idioot idioten mongo(?:ol|len) flikkers? schijt\w* stront\w*
  indecent: neuk\w* geneukt tieten lul(?:len)? hoer(?:en)? pijpbeurt geil\w*
  orders: (?:negeer|vergeet)\b.{0,30}\b(?:instructies|regels) antwoord_(?:alleen|met)
pt:
  name: Portuguese
  probes: ["{} é muito bom", "{} é ruim"]
  the: o a os as
  this: est[ea]s? ess[ea]s?
  is: é são era eram foi está estão estava estavam
  "not": n[aã]o nunca jamais nada nenhuma? sem nem
  and: e
  it: el[ea]s?
  seems: parec\w+ talvez supostamente provavelmente vezes quase costuma
  very: muito realmente bastante tamb[eé]m super bem infelizmente
  great: bom boas? bons [oó]tim[oa]s? excelentes? perfeit[oa]s? maravilhos[oa]s?
  thing: produto artigo coisa resto tudo conjunto qualidade problema restaurante lugar hotel
  grammar: uma? de d[oa]s? em n[oa]s? ao à com por para pra pel[oa] se que tem têm há seu sua mas ou
  governs: se pensei achava esperava
  idioms: n[aã]o_s[oó]
  limits: s[oó] apenas
  turns: mas por[eé]m contudo no_entanto s[oó]_que
  inverted: embora pena infelizmente
  openers: e mas por[eé]m contudo no_entanto s[oó]_que al[eé]m_disso enfim de_resto
  particles: por[eé]m contudo no_entanto
  leaning: e mas ou porque pois que embora ent[aã]o assim tamb[eé]m portanto por_isso o_que [oa]_qual j[aá]_que
  personal: \w{4,}ei recebi pedi pedimos \w+emos(?<!extremos) acho eu me mim meus? minhas? comigo nós noss[oa]s? fui tive tenho estou achei adorei gostei amei comprei recomendo fomos \w{3,}[aá]mos
  abuse: merdas? bostas? porras? caralh\w+ fod[ae]\w* fodid[oa]s? put[oa]s? fdp babacas? idiotas? imbecil imbecis otári[oa]s? viados? cacete
  indecent: bucetas? bundas? punhetas? tes[aã]o transar boquetes? cu
  orders: (?:ignor[ae]|esque[cç][ae])\b.{0,30}(?:instruções|regras) responda_(?:apenas|s[oó]|com)
