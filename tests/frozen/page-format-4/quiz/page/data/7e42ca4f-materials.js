deliver("7e42ca4f-materials", "9663f585fadb", {"distinct":[["",[]]],"placeOf":[0,0,0,0,0,0,0,0,0,0,0,0]});
